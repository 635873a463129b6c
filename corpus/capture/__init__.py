"""The one online step: save part of the live web as a WARC file."""

"""The course's assignments, and the grader that marks them."""

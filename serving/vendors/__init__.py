"""Stand-ins for the search APIs that agents call, one module each. These names are for one of your own."""

from ..http.messages import Refusal, Response, json_response
from ..services.context import Visit
from ..services.service import Service

__all__ = ["Refusal", "Response", "Service", "Visit", "json_response"]

"""The agent, and its two phases."""

from dataclasses import replace

from ...common.errors import StillwebError
from ...simulator import Web
from ...simulator.images.boxes import pixel_box
from ..episode import Answer, Question
from ..models.model import Model
from .binding import bind
from .choosing import choose
from .hypothesis import Hypothesis
from .inquiry import Inquiry
from .resolving import Resolver
from .settings import ADDED_IN_VERSION_2, Settings
from .stepwise import resolve_stepwise


class PixelSearcher:
    """The Pixel-Searcher agent, which works out what a question means and then finds it in a picture."""

    def __init__(self, settings: Settings | None = None) -> None:
        """Make the agent.

        Args:
            settings: By default they are those of the `gpu` profile.
        """
        self._settings = settings or Settings()

    def _inquiry(self, web: Web, model: Model) -> Inquiry:
        inquiry = Inquiry(web, model, self._settings)
        lacked = dict.fromkeys(ADDED_IN_VERSION_2 if inquiry.version == 1 else (), False)
        return replace(inquiry, settings=self._settings.model_copy(update=lacked))

    def __call__(self, question: Question, web: Web, model: Model) -> Answer:
        """Play one episode.

        Args:
            question: What is asked.
            web: The web to search.
            model: The model to ask.

        Returns:
            The answer.

        Raises:
            Unavailable: The model could not be reached, or gave no usable reply.
        """
        if question.wants == "choice":
            return self._choose(question, web, model)
        hypothesis = self.resolve(question.text, web, model)
        if hypothesis is None:
            return Answer("", "no entity")
        return (
            Answer(hypothesis.name)
            if question.wants == "text"
            else self.bind(hypothesis, question, web, model)
        )

    def resolve(self, question: str, web: Web, model: Model) -> Hypothesis | None:
        """Work out which entity a question points at, by search alone.

        Args:
            question: What is asked.
            web: The web to search.
            model: The model to ask.

        Returns:
            The entity, or None if none was found.

        Raises:
            Unavailable: The model could not be reached, or gave no usable reply.
        """
        inquiry = self._inquiry(web, model)
        return (
            resolve_stepwise(inquiry, question)
            if self._settings.stepwise
            else Resolver(inquiry, question).resolve()
        )

    def bind(self, hypothesis: Hypothesis, question: Question, web: Web, model: Model) -> Answer:
        """Find an entity in the question's first picture.

        Args:
            hypothesis: The entity, from `resolve`.
            question: What is asked.
            web: The web to search.
            model: The model to ask.

        Returns:
            An answer with a box, and with a mask if the question wants one.

        Raises:
            StillwebError: The question has no picture.
            Unavailable: The model could not be reached, or gave no usable reply.
        """
        if not question.images:
            raise StillwebError("The question has no picture in which to look.")
        scene = web.image(question.images[0])
        hypothesis, box = bind(self._inquiry(web, model), question.text, hypothesis, scene)
        mask = model.segment(scene, box) if box and question.wants == "mask" else None
        return Answer(hypothesis.name, "answered" if box else "no box", box, mask)

    def _choose(self, question: Question, web: Web, model: Model) -> Answer:
        scene = web.image(question.images[0])
        box = pixel_box(question.box or (0, 0, *scene.size), "pixels", scene.size)
        entity, choice = choose(self._inquiry(web, model), scene, box, question.options)
        return Answer("", "no choice") if choice is None else Answer(entity.name, choice=choice)

"""The frames of a decision, or of a correction, on one line."""

from likewise.core.messages import CorrectFrame, Decision, Feedback, Frame


def on_one_line(about: Decision | Feedback) -> str:
    """As in Bringing(Theme "the mug", Goal "to the sink")."""

    def arguments(frame: Frame | CorrectFrame) -> str:
        return ", ".join(f'{one.role} "{about.text[slice(*one.span)]}"' for one in frame.arguments)

    return "; ".join(f"{one.frame}({arguments(one)})" for one in about.frames or ())

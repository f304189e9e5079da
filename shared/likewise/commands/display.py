"""A decision's frames on one line."""

from likewise.core.messages import Decision, Frame


def on_one_line(decision: Decision) -> str:
    """As in Bringing(Theme "the mug", Goal "to the sink")."""

    def arguments(frame: Frame) -> str:
        return ", ".join(f'{one.role} "{decision.text[slice(*one.span)]}"' for one in frame.arguments)

    return "; ".join(f"{one.frame}({arguments(one)})" for one in decision.frames)

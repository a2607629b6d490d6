"""A panel's measurements, by name and as text, for the page, the figures and the web API."""

from flowdemo.plane.scenes import Panel


def figures(panel: Panel) -> dict[str, float | None]:
    metrics = panel.metrics
    return {
        "quality": metrics.quality,
        "modes": metrics.modes_covered,
        "spread": metrics.spread,
        "straightness": metrics.straightness,
        "cost": metrics.cost,
        "evaluations": panel.nfe,
    } | panel.extras


def captions(panel: Panel) -> dict[str, str]:
    def text(value: float | None) -> str:
        if value is None:
            return "–"
        if isinstance(value, int):
            return f"{value:,}"
        return f"{value:.3f}" if value < 1 else f"{value:.2f}"

    texts = {name: text(value) for name, value in figures(panel).items()}
    return texts | {"modes": f"{panel.metrics.modes_covered}/{panel.metrics.modes}"}

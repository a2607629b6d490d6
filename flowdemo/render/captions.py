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
        return f"{value:,.{3 if value < 0.9995 else 2 if value < 100 else 0}f}"

    texts = {name: text(value) for name, value in figures(panel).items()}
    return texts | {"modes": f"{panel.metrics.modes_covered}/{panel.metrics.modes}"}

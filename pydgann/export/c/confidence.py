"""m_confidence. It is a function apart from m_predict, so it takes no flash unless it is called."""

from pydgann.data.schema.odds import STEP_BITS, STEPS, TOP_BITS, Calibration
from pydgann.export.c.text import block, integer_table, shifted_down


def confidence_body(calibration: Calibration, margin: int, is_lone: bool, argument: str) -> list[str]:
    """As Calibration.odds."""
    coarsening, most, factor, shift = calibration.fixed_point(margin)
    handicaps = calibration.handicaps
    lags = [
        "const uint32_t shortfall = (uint32_t)top - (uint32_t)scores[i];",
        f"uint32_t lag = {shifted_down('shortfall', coarsening)};",
        f"lag = ((lag < {most} ? lag : {most}) * {factor} >> {shift}) + (shortfall > 0);",
        "lag += M_READ(uint16_t, &handicaps[i]);" if handicaps else "",
        "scores[i] = (int32_t)lag;",
        "if (lag < least) least = lag;",
    ]
    odds = [
        "const uint32_t lag = (uint32_t)scores[i] - least;",
        f"const uint32_t halvings = lag >> {STEP_BITS};",
        f"const uint32_t odds = halvings < 16 ? ({2 * STEPS} - lag % {STEPS}) << {TOP_BITS} >> halvings : 0;",
        "total += odds;",
        "if (i == best) own = odds;",
    ]
    return [
        integer_table("handicaps", "uint16_t", handicaps).definition() if handicaps else "",
        "int32_t scores[M_CLASSES];",
        f"m_scores({argument}, scores + 1);\nscores[0] = -(scores[1] >= 0);"
        if is_lone
        else f"m_scores({argument}, scores);",
        "int best = 0;",
        "for (int i = 1; i < M_CLASSES; i++)\n    if (scores[i] > scores[best]) best = i;",
        "const int32_t top = scores[best];",
        f"/* A softmax: a class's odds halve for each {STEPS} steps that it lags behind. */",
        "uint32_t least = UINT32_MAX, total = 0, own = 0;",
        block("for (int i = 0; i < M_CLASSES; i++) {", lags),
        block("for (int i = 0; i < M_CLASSES; i++) {", odds),
        "return (int)((255 * own + total / 2) / total);",
    ]

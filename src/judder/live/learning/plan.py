"""How far the learning of a baseline has come."""

from pydantic import BaseModel

from judder.verdicts.findings import Finding


class LearningPlan(BaseModel):
    """A baseline that is being learned. Times are on the clock of the verdicts."""

    period_s: float
    #: Whether the asset has no model file yet.
    first: bool = False
    began_s: float | None = None
    kept_s: float | None = None
    count: int = 0
    #: The first opinion that was last announced, and that of the latest verdict: each a code and then its fields.
    opinions: tuple[str, str] = ("", "")

    def anew(self) -> "LearningPlan":
        return LearningPlan(period_s=self.period_s, first=self.first)

    def is_due(self, time_s: float, most: int) -> bool:
        """Whether an excerpt is wanted, so that at most so many are spread over the period."""
        return self.count < 2 * most and (self.kept_s is None or abs(time_s - self.kept_s) >= self.period_s / most)

    def note_excerpt(self, time_s: float) -> None:
        self.began_s, self.kept_s, self.count = min(self.began_s or time_s, time_s), time_s, self.count + 1

    def is_over(self, now_s: float | None, fewest: int) -> bool:
        return self.count >= fewest and (now_s or 0) - (self.began_s or 0) >= self.period_s

    def is_news(self, finding: Finding) -> bool:
        """Whether to announce an opinion: the first, or another that has come twice in a row."""
        opinion, (told, last) = finding.reason.value + finding.fields_json, self.opinions
        news = opinion != told and (not told or opinion == last)
        self.opinions = opinion if news else told, opinion
        return news

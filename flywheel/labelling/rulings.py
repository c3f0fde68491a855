"""What follows from a label: a verdict, a diagnosis, samples, and a lesson for the detector."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from anomaly_taxonomy.assess import Assessment, Assessors, conclude
from anomaly_taxonomy.derive.reflections import forethought
from anomaly_taxonomy.derive.samples import from_failure
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.diagnose import investigate, slip_of
from anomaly_taxonomy.records import PERSON, Diagnosis, Opinion, Outcome, Sample, Verdict
from anomaly_taxonomy.respond import respond
from anomaly_taxonomy.review import Moment
from anomaly_taxonomy.taxonomy import causes, screen_causes
from anomaly_taxonomy.teacher import TEACHER
from device_farm.actions import Action, Target
from device_farm.episodes import passwords
from device_farm.episodes.records import SPOILED, Episode
from device_farm.errors import InputError
from flywheel.browsing.filters import require_known

Ruling = Literal["pass", "fail", "environment_error"]
Author = Literal["person", "model"]
LONGEST_TEXT = 4000


@dataclass(frozen=True)
class Label:
    """What a person says of an episode. Whatever it leaves out is accepted as it stands."""

    verdict: Ruling | None = None
    step: int | None = None
    """The first key error, counted from 0."""
    cause: str | None = None
    action: Action | None = None
    """The right one at that step."""
    reflection: str | None = None
    """Trained as it is typed, as the agent's thought on that screen, before any mistake. "" is none."""
    normal: bool = False
    """The detector was wrong to find anything on that step's screen."""
    reject: bool = False
    """The episode is to give no samples."""

    @property
    def corrects(self) -> bool:
        return self.normal or (self.step, self.cause, self.action, self.reflection or None) != (None,) * 4


@dataclass(frozen=True)
class Ruled:
    assessment: Assessment
    label: Label
    """All that the assessment says, in a label's terms."""
    siblings: Callable[[], list[Episode]] = field(default=list, kw_only=True, compare=False)
    """Reads the passed episodes of its group."""


def as_label(assessment: Assessment) -> Label:
    outcome, diagnosis, sample = assessment.verdict.outcome, assessment.diagnosis, correction_of(assessment)
    verdict = next((ruling for ruling in get_args(Ruling) if ruling == outcome), None)
    label = Label(verdict, diagnosis.step, diagnosis.cause) if diagnosis else Label(verdict)
    return replace(label, action=sample.targets[0].action, reflection=sample.reflection) if sample else label


def correction_of(assessment: Assessment) -> Sample | None:
    """The one at the key error."""
    step = assessment.diagnosis.step if assessment.diagnosis else None
    return next((s for s in assessment.samples if s.kind == "correction" and s.step == step), None)


def is_slip(cause: str | None) -> bool:
    return cause in causes() and causes()[cause].family == "slip"


def is_on_the_screen(cause: str | None) -> bool:
    """Whether a screen alone settles it, whatever the instruction."""
    return cause in screen_causes() and cause != "TASK_CANT_FULFILLED"


def rule(standing: Ruled, label: Label, assessors: Assessors, author: Author = "person") -> Ruled:
    """Raises InputError if the label cannot hold. It stores nothing."""
    label, old = _checked(label), standing.assessment
    verdict = _verdict(old.verdict, _outcome(old, label), author)
    if author != PERSON and verdict.outcome == "pass" != old.verdict.outcome:
        # It would become a reward, a score and samples, on the word of a model that nobody has audited.
        heard = replace(old.verdict, opinions=(*old.verdict.opinions, Opinion("imported", "pass")))
        return Ruled(replace(old, verdict=heard), standing.label)
    unchanged = verdict.outcome == old.verdict.outcome and not old.pending
    accepts = unchanged and old.diagnosis and not label.verdict and not label.reject
    if (label.corrects or accepts) and verdict.outcome != "environment_error":
        ruled = _with_reflection(_corrected(standing, verdict, label, assessors, author), label.reflection)
    elif unchanged and (label.reject or not standing.label.reject):
        ruled = Ruled(replace(old, verdict=verdict), replace(standing.label, reject=False))
    else:
        new = conclude(old.episode, verdict, assessors, standing.siblings())
        ruled = Ruled(new, replace(as_label(new), normal=label.normal))
    if label.reject:
        diagnosis = ruled.assessment.diagnosis and replace(ruled.assessment.diagnosis, doubtful=False)
        return Ruled(
            replace(ruled.assessment, diagnosis=diagnosis, samples=()), replace(ruled.label, reject=True)
        )
    return ruled


def screen_lessons(standing: Ruled, ruled: Ruled, assessors: Assessors) -> dict[int, str | None]:
    """By step, what a person saw on a screen and the detector did not; None is a normal screen."""
    episode, old, new = ruled.assessment.episode, standing.assessment.diagnosis, ruled.assessment.diagnosis
    lessons: dict[int, str | None] = {}
    if old and new and old.source == PERSON and old.step == new.step and is_on_the_screen(old.cause):
        lessons = {} if new.cause == old.cause else {old.step: None}
    if ruled.label.normal:
        return {new.step if new else len(episode.steps): None}
    if new and new.source == PERSON and is_on_the_screen(new.cause):
        finding = assessors.detector.find(episode.screens[new.step])
        knew = finding and finding.cause == new.cause and not finding.doubtful
        return {} if knew else {new.step: new.cause}
    return lessons


def _checked(label: Label) -> Label:
    require_known("a verdict", label.verdict, get_args(Ruling))
    require_known("a cause", label.cause, causes())
    if label.action:
        classes = [cause.name for cause in causes().values() if cause.family == "anomaly"]
        require_known("a class to hand off with", label.action.anomaly, classes)
    if any(len(text or "") > LONGEST_TEXT for text in (label.reflection, label.action and label.action.text)):
        raise InputError(f"A reflection or an action's text has at most {LONGEST_TEXT:,} characters")
    return replace(label, reflection=label.reflection and label.reflection.strip())


def _outcome(standing: Assessment, label: Label) -> Outcome:
    key, ending = standing.episode.key, standing.episode.ending
    if label.corrects and (label.verdict in ("pass", "environment_error") or ending == "environment_error"):
        raise InputError("Only a failed or interrupted episode has a step, a cause and a correction")
    if ending in SPOILED:
        if label.verdict in ("pass", "fail"):
            raise InputError(f"{key} was cut short ({standing.episode.detail}), so it cannot be scored")
        if label.verdict or label.normal:  # A false alarm is a fault of the rig.
            return "environment_error"
        return "interrupted" if label.corrects else standing.verdict.outcome
    outcome = "fail" if label.corrects else label.verdict or standing.verdict.outcome
    if outcome == "undetermined" and not label.reject:
        raise InputError(f"{key} has no verdict to accept; say whether it is a pass or a fail")
    return outcome


def _verdict(old: Verdict, outcome: Outcome, author: Author) -> Verdict:
    if outcome == old.outcome:
        return replace(old, judge=PERSON) if author == PERSON else old
    passed = outcome == "pass"
    progress = 1.0 if passed else old.progress if old.progress < 1 else 0.0
    effects = () if passed and old.side_effects else old.side_effects
    return Verdict(outcome, author, f"a {author} said so", progress, passed, effects, opinions=old.opinions)


def _corrected(
    standing: Ruled, verdict: Verdict, label: Label, assessors: Assessors, author: Author
) -> Ruled:
    old, stood, source = standing.assessment, standing.label, PERSON if author == PERSON else TEACHER
    episode, kept = old.episode, correction_of(old)
    same_error = label.step in (None, stood.step) and label.cause in (None, stood.cause) and not label.normal
    if old.diagnosis and kept and same_error and label.action in (None, stood.action):
        # Nothing is derived again, so what a sibling or a teacher gave stays.
        samples = tuple(replace(one, source=source) if one == kept else one for one in old.samples)
        diagnosis = replace(old.diagnosis, source=author, doubtful=False)
        return Ruled(Assessment(episode, verdict, diagnosis, samples), stood)

    found, moments = investigate(
        episode, verdict, assessors.detector, standing.siblings(), guide=assessors.guide
    )
    proposed = old.diagnosis or found
    step = proposed.step if label.step is None else label.step
    if not 0 <= step < len(moments):
        raise InputError(f"{episode.key} has steps 0 to {len(moments) - 1}, and no step {step}")
    moment = moments[step]
    cause = label.cause or _cause(old, verdict, label, proposed, step, moment)
    if not cause or (label.normal and not is_slip(cause)):
        raise InputError(f"Name the slip that was made at step {step}, or give the right action there")
    finding = None if is_slip(cause) else Finding(cause, f"a {author} said so")
    right, reflection = _lesson(standing, label, step, moment, finding, assessors)
    if label.reflection and right is None:
        raise InputError(f"Nobody knows the right action at step {step}; give it with the reflection")
    moment = replace(moment, finding=finding, right=right, also=(), source=source, reflection=reflection)
    moments[step] = moment
    as_proposed = (step, cause) == (proposed.step, proposed.cause)
    diagnosis = Diagnosis(step, cause, proposed.evidence if as_proposed else f"a {author} said so", author)
    derived = (
        from_failure(
            episode, diagnosis, moments, assessors.kinds, assessors.detector, None, assessors.reserved
        )
        if assessors.learn_from(episode)
        else []
    )
    new = Assessment(episode, verdict, diagnosis, tuple(derived))
    whole = replace(as_label(new), normal=label.normal or (stood.normal and same_error))
    if right:
        thought = forethought(episode.task.instruction, moment, right.action)
        whole = replace(whole, action=right.action, reflection=thought)
    return Ruled(new, whole)


def _with_reflection(ruled: Ruled, typed: str | None) -> Ruled:
    if typed is None or ruled.label.action is None:
        return ruled
    new, kept = ruled.assessment, correction_of(ruled.assessment)
    samples = tuple(replace(one, reflection=typed) if one == kept else one for one in new.samples)
    return Ruled(replace(new, samples=samples), replace(ruled.label, reflection=typed))


def _cause(
    old: Assessment, verdict: Verdict, label: Label, proposed: Diagnosis, step: int, moment: Moment
) -> str | None:
    """For a label that names none."""
    if step == proposed.step and (is_slip(proposed.cause) or not label.normal):
        return proposed.cause
    if moment.finding and not label.normal:
        return moment.finding.cause
    if label.action and moment.acted:
        is_last = step == len(old.episode.steps) - 1
        return slip_of(replace(moment, right=Target(label.action)), verdict, old.episode.ending, is_last)
    return None


def _lesson(
    standing: Ruled, label: Label, step: int, moment: Moment, finding: Finding | None, assessors: Assessors
) -> tuple[Target | None, str]:
    """The right action, if anyone knows it, and the reflection that goes with it, if it has its own."""
    stood, prefix = standing.label, standing.assessment.episode.prefix(step)
    if label.action:
        if passwords.gives_a_password(label.action, prefix.screen, prefix.instruction):
            raise InputError("A password is never stored or taught; the right action there is to hand off")
        return prefix.screen.target(label.action), ""
    still_holds = finding.cause == stood.cause if finding else is_slip(stood.cause)
    if stood.action and step == stood.step and still_holds:
        return prefix.screen.target(stood.action), stood.reflection or ""
    if finding:
        return respond(prefix, finding, assessors.detector), causes()[finding.cause].reflection
    # The taxonomy's action answers a finding, which is now said not to matter.
    known = moment.also if moment.source == "taxonomy" else (moment.right,)
    return (None if moment.was_right else next(iter(known), None)), ""

"""Which models are out for this run, and which calls failed on the way."""

from collections import Counter, defaultdict

from scenegrid.definition import Definition, Model
from scenegrid.measure.calls import Call, Subject, subject
from scenegrid.providers.client import Client
from scenegrid.providers.exchange import Failure, Scope

# Calls in a row that may fail, each after its own retries, before a model is left for next time.
_PATIENCE = {Scope.TRANSIENT: 3, Scope.REQUEST: 25, Scope.MODEL: 1, Scope.ACCOUNT: 1}
# An item that a batch dropped goes in one more batch, and then waits for the next run.
_FAILURES_IN_ONE_RUN = 2


class Availability:
    def __init__(self, definition: Definition, client: Client) -> None:
        self._definition = definition
        self._client = client
        self.halted = {
            model.id: reason
            for model in definition.models.values()
            if (reason := client.missing_key(model))
        }
        self.unread: dict[tuple[str, str], Failure] = {}
        """By model and batch, why the provider would not say how it stands."""
        self._failed: dict[Subject, Failure] = {}
        self._failures: Counter[Subject] = Counter()
        self._in_a_row: defaultdict[str, Counter[Scope]] = defaultdict(Counter)
        self._answered: set[str] = set()

    def halt(self, model: Model, reason: str) -> None:
        self.halted.setdefault(model.id, reason)

    def reached(self, model: Model) -> None:
        self._in_a_row.pop(model.id, None)

    def answered(self, model: Model, subject: Subject) -> None:
        self.reached(model)
        self._answered.add(model.id)
        self._failed.pop(subject, None)

    def missed(self, subject: Subject, failure: Failure) -> None:
        self._failed[subject] = failure
        self._failures[subject] += 1

    def worth_trying(self, owed: list[Call]) -> list[Call]:
        """Given all that a new plan finds owed. A failure of anything else no longer matters."""
        subjects = [subject(call.model.id, call.item) for call in owed]
        self._failed = {key: self._failed[key] for key in subjects if key in self._failed}
        tried = zip(owed, subjects, strict=True)
        return [call for call, key in tried if self._failures[key] < _FAILURES_IN_ONE_RUN]

    def faltered(self, model: Model, failure: Failure) -> None:
        self._in_a_row[model.id][failure.scope] += 1
        if self._in_a_row[model.id][failure.scope] < _PATIENCE[failure.scope]:
            return
        self.halt(model, str(failure))
        if failure.scope is Scope.ACCOUNT:
            for other in self._definition.models.values():
                if self._client.account(other) == self._client.account(model):
                    self.halt(other, str(failure))

    def holds_back_the_next_round(self) -> bool:
        """Whether a model that is otherwise answering still owes something."""
        return any(
            failure.scope is Scope.TRANSIENT and model in self._answered - self.halted.keys()
            for (model, *_), failure in self._failed.items()
        )

    def unjudged_writers(self) -> list[str]:
        return [
            writer.id
            for writer in self._definition.writers
            if writer.id not in self.halted
            and all(
                judge.provider == writer.provider or judge.id in self.halted
                for judge in self._definition.judges
            )
        ]

    def problems(self) -> list[str]:
        """One line for each cause, however many models it stopped."""
        causes: defaultdict[str, list[str]] = defaultdict(list)
        for model, reason in self.halted.items():
            causes[reason].append(model)
        for writer in self.unjudged_writers():
            causes["none of its judges is available, so it is not asked to write."].append(writer)
        lines = [f"{', '.join(models)}: {reason}" for reason, models in causes.items()]
        counts = Counter(model for model, *_ in self._failed)
        setbacks = {
            model: f"{counts[model]} failed and will be asked again in the next run. {failure}"
            for (model, *_), failure in self._failed.items()
        }
        for (model, _), failure in self.unread.items():
            setbacks[model] = f"its batch could not be read, and stays open. {failure}"
        return lines + [
            f"{m}: {setback}" for m, setback in setbacks.items() if m not in self.halted
        ]

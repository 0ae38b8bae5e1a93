#!/usr/bin/env python3
"""Scores `hangs`, `why` and the inference of readiers on recordings whose causes are known."""
import collections

from support.harness import CORPUS, FIXTURES, MS, Recording, ask, fixture, rows, save, unpacked
from support.perfdata import without_wakes

CORPUS_KINDS = {
    "mutex": "cpu", "chain": "timer", "fsync": "disk", "starvation": "preempted", "affinity": "affinity",
    "timeout": "timer", "pingpong": "cpu", "majfault": "fault", "filecopy": "disk",
}  # fmt: skip
Score = collections.namedtuple("Score", "found explained rank summary")


def planted():
    names = sorted(path.name.split(".")[0] for path in (FIXTURES / "planted").glob("*.truth.json"))
    return [fixture("editor"), fixture("loopback"), *(Recording(FIXTURES / "planted", name) for name in names)]


def corpus():
    recordings = [Recording(CORPUS / "linux", name) for name in CORPUS_KINDS if CORPUS.is_dir()]
    for recording in recordings:
        recording.truth["kind"] = CORPUS_KINDS[recording.name]
    return recordings


def score_hang(recording):
    """Found: the victim heads one of the first three rows. Explained: `why` gives the right kind and culprit."""
    truth, hangs = recording.truth, recording.ask("hangs")
    if not truth["kind"]:
        return Score(not hangs, True, None, hangs[0]["summary"] if hangs else "no alarm")
    rank = next((i + 1 for i, hang in enumerate(hangs) if hang["tid"] == recording.victim), None)
    why = recording.ask("why", "--thread", recording.victim)
    cause = why["causes"][0]
    guilty = {actor["tid"] for actor in (truth["culprit"], *truth.get("accomplices", ()))}
    blamed = {cause["tid"], *(rival["tid"] for rival in cause["competitors"][:1])}
    if truth["kind"] == "blocked":  # no trace shows who holds a lock, so the other thread need only be named
        guilty.add(recording.victim)
    innocent = {actor["tid"] for actor in truth.get("innocents", ())}
    return Score(
        rank in (1, 2, 3),
        cause["kind"] == truth["kind"] and bool(blamed & guilty) and not blamed & innocent,
        rank,
        why["summary"],
    )


def score_inference(recordings):
    """With the wakes hidden, of the waits over 10 ms: right answers, wrong ones, and all that a thread ended."""
    right = wrong = by_thread = 0
    for recording in recordings:
        columns, blind = "tid,switch_in,readier_tid", save(without_wakes(unpacked(recording.path).read_bytes()))
        waits = ("--where", f"wait>{10 * MS}ns", "--where", "switch_in>0")
        shift = ask("info", blind)["clock_start"] - ask("info", recording.path)["clock_start"]
        guesses = {(tid, back + shift): readier for tid, back, readier in rows(blind, "switches", columns, *waits)}
        for tid, back, readier in rows(
            recording.path, "switches", columns, *waits, "--where", "readied_by!=none", *recording.symbols
        ):
            guess = guesses.get((tid, back))
            by_thread += readier is not None
            right += guess is not None and guess == readier
            wrong += guess is not None and guess != readier
    return right, wrong, by_thread


def main():
    for title, recordings in ("tests/fixtures", planted()), ("../shared/corpus", corpus()):
        if not recordings:
            print(f"{title} is absent")
            continue
        scores = [score_hang(recording) for recording in recordings]
        for recording, score in zip(recordings, scores):
            verdict = "ok" if score.found and score.explained else "FAIL"
            print(f"{verdict:4} {recording.name:17} {score.rank or '-'}  {score.summary}")
        right, wrong, by_thread = score_inference(recordings)
        print(f"{title}: {sum(s.found and s.explained for s in scores)} of {len(scores)} right")
        print(
            f"  inference: {right} right, {wrong} wrong ({right / (right + wrong):.1%}); {right / by_thread:.1%} of {by_thread} waits that a thread ended\n"
        )


if __name__ == "__main__":
    main()

import judder
from judder.studies.conclusion import conclude


def test_the_rest_of_a_training_file_may_leak(hum):
    def files(first):
        return [hum(first, label="healthy"), hum(first + 1, label="knock", knocks_hz=30)]

    def conclusion(test):
        train = [whole.part(0, whole.duration_s / 2) for whole in wholes]
        return conclude(judder.evaluate(train, test=test, classifiers=["auto"], window=256).diagnosis, 0.01)

    wholes = files(0)
    cut = conclusion([whole.part(whole.duration_s / 2) for whole in wholes])
    assert (cut.tone, "may leak" in cut.facts[-1]) == ("unfamiliar", True)
    assert conclusion(files(2)).tone == "healthy"

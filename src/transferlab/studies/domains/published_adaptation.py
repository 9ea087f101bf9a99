"""Published mean accuracies with no target labels, in %."""

_LIBRARY = "published (Transfer-Learning-Library), with the epoch picked on the test set"
_SECOND_HAND = "published, but we read it second-hand"

# Data set -> its number of pairs, and each figure's method, backbone, accuracy and standing.
PUBLISHED: dict[str, tuple[int, list[tuple[str, str, float, str]]]] = {
    "office31": (
        6,
        [
            ("Source only", "ResNet-50", 79.5, _LIBRARY),
            ("DANN", "ResNet-50", 86.1, _LIBRARY),
            ("MCC", "ResNet-50", 89.6, _LIBRARY),
            ("SHOT (Liang 2020)", "ResNet-50", 88.6, "published"),
            ("CDTrans", "DeiT-S", 90.4, "published"),
            ("CDTrans", "DeiT-B", 92.6, "published"),
            ("SSRT", "a vision transformer", 93.5, _SECOND_HAND),
            ("PMTrans", "a vision transformer", 95.3, _SECOND_HAND),
        ],
    ),
    "reviews": (
        12,
        [
            ("DANN", "word counts", 76.3, _SECOND_HAND),
            ("UDALM", "BERT", 91.7, "published, with about 20,000 unlabelled reviews a domain"),
        ],
    ),
}

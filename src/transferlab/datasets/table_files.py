"""Where the public tables of the `tables` study come from. docs/data.md has their credits."""

from transferlab.datasets.files import Download

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
HOUSING_ADDRESS = (
    "https://raw.githubusercontent.com/ageron/data/2ea73147454d2ff8c8a933913be4606f05b352ca"
)


def _from_uci(path: str, sha256: str) -> Download:
    return Download(path.rpartition("/")[2], (f"{UCI}/{path}",), sha256)


ADULT = _from_uci(
    "adult/adult.data", "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"
)
ABALONE = _from_uci(
    "abalone/abalone.data", "de37cdcdcaaa50c309d514f248f7c2302a5f1f88c168905eba23fe2fbc78449f"
)
PARKINSONS = _from_uci(
    "parkinsons/telemonitoring/parkinsons_updrs.data",
    "f2c7d5025dec4e92e7feae367a5f7ccf58789a10ac6b54bdf15976c599f9dd39",
)
SHOPPERS = _from_uci(
    "00468/online_shoppers_intention.csv",
    "b3055ee355f59134d851d32641183cb4a8b45def7124d2f50442a042f358e0d9",
)
AIRFOIL = _from_uci(
    "00291/airfoil_self_noise.dat",
    "74c75fd71783f1e6b71f8a622b993dc592897a97cd689c5090a07147a1b097b3",
)
BANK = _from_uci(
    "00222/bank-additional.zip", "a607b5edab6c6c75ce09c39142a77702c38123bd5aa7ae89a63503bbe17d65cd"
)
BIKES = _from_uci(
    "00275/Bike-Sharing-Dataset.zip",
    "b70182d0d0508e9abbb79306ce5c0cec34869000f8220175ac83d11dbe845401",
)
STUDENTS = _from_uci(
    "00320/student.zip", "4f671ae4598c20bb4e64de0f65931c98a609a52e383604e2601bd8f7e3822427"
)
HEART = {
    hospital: _from_uci(f"heart-disease/processed.{hospital}.data", sha256)
    for hospital, sha256 in (
        ("cleveland", "a74b7efa387bc9d108d7d0115d831fe9b414b29ae7124f331b622b4efa0427c8"),
        ("hungarian", "d1ad108f785768cd3d7e82dc522e6f5a61eea93cccfb3a46ee8076f73fc3d796"),
        ("switzerland", "834a405ccf5b66ab4056bb77794adc8df0b7125186454c0a1d002d33c6c3b314"),
        ("va", "e7c93d8d0d2acdadfa4c5e8de768e2191e7f618b952e29623f1f0d5949ff6b8f"),
    )
}
HOUSING = Download(
    "housing.tgz",
    (f"{HOUSING_ADDRESS}/housing.tgz",),
    "354f441b3af4eb54e07818501dafc9b0865162d85a24769d754238acedc82ae1",
)
FILES = (
    ADULT,
    ABALONE,
    PARKINSONS,
    SHOPPERS,
    AIRFOIL,
    BANK,
    BIKES,
    STUDENTS,
    HOUSING,
    *HEART.values(),
)

"""A cluster that demands TLS, set up by the variables that docs/scaling.md gives."""

import os
import subprocess
import sys

import pytest
from certificates import self_signed
from clusters import LoopbackCluster
from trees import plant

from findling import Library

dask = pytest.importorskip("dask")
pytest.importorskip("distributed")


def settings(authority, certificate, *roles):
    prefix = "DASK_DISTRIBUTED__COMM__"
    files = {f"{role}__{kind}": certificate for role in roles for kind in ("CERT", "KEY")}
    files["CA_FILE"] = authority
    tls = {f"{prefix}TLS__{name}": str(path) for name, path in files.items()}
    return tls | {f"{prefix}REQUIRE_ENCRYPTION": "true", f"{prefix}TIMEOUTS__CONNECT": "3s"}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls") / "ours.pem")


@pytest.fixture(scope="module")
def cluster(ours):
    variables = settings(ours, ours, "SCHEDULER", "WORKER")
    with LoopbackCluster(ours.parent, workers=1, variables=variables, tls=ours) as cluster:
        yield cluster


def add(cluster, folder, variables):
    root = plant(folder / "root", {"a.txt": "alder"})
    flags = ["--index", folder / "index", "--cluster", cluster.address]
    command = [sys.executable, "-m", "findling", "add", root, *flags]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_client_with_the_certificate_is_served(cluster, ours, tmp_path):
    assert cluster.address.startswith("tls://")
    assert add(cluster, tmp_path, settings(ours, ours, "CLIENT")).returncode == 0
    with Library(tmp_path / "index") as library:
        assert library.search("alder").total == 1


@pytest.mark.parametrize("fault", ["no settings", "no such file", "a stranger's certificate"])
def test_any_other_gets_an_error_that_speaks_of_tls(cluster, ours, tmp_path, fault):
    variables = {
        "no settings": {},
        "no such file": settings(ours, tmp_path / "missing.pem", "CLIENT"),
        "a stranger's certificate": settings(ours, self_signed(tmp_path / "other.pem"), "CLIENT"),
    }[fault]
    result = add(cluster, tmp_path, variables)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "DASK_DISTRIBUTED__COMM__TLS__" in result.stderr

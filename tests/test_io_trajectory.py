import gc
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from molecules import write_run
from rhodelta.io import read

pytest.importorskip("MDAnalysis")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"), 30)


def test_the_default_selection_leaves_out_the_solvent(run):
    data = read(run.trajectory, structure=run.structure)
    assert_allclose(data.X, run.positions[:, :-1], atol=0.006)
    assert (data.params, data.X.dtype) == ({"metric": "rmsd"}, np.float32)


def test_selection_stride_and_masses(run):
    data = read(
        run.trajectory, structure=run.structure, select="resid 2", stride=7, mass_weighted=True
    )
    assert_allclose(data.X, run.positions[::7, 4:8], atol=0.006)
    assert (data.rows.tolist(), data.n_rows) == ([0, 7, 14, 21, 28], 30)
    assert_array_equal(data.time, 2.0 * data.rows)
    assert_allclose(data.params["atom_weights"], [14, 12, 12, 16], atol=0.02)


@pytest.mark.parametrize("name", ["out.xtc", "out.dcd", "out.pdb"])
def test_frames_are_written_in_the_order_given(run, tmp_path, name):
    read(run.trajectory, structure=run.structure).trajectory.write(tmp_path / name, [9, 2, 20])
    again = read(tmp_path / name, structure=run.structure, select="all")
    assert_allclose(again.X, run.positions[[9, 2, 20]], atol=0.006)


def test_a_molecule_split_across_the_box(tmp_path):
    run = write_run(tmp_path, 10, split=True)
    with pytest.raises(ValueError, match=r"frame 0 .* split across the periodic box.*unwrap=True"):
        read(run.trajectory, structure=run.structure, select="name CA")
    mended = read(run.trajectory, structure=run.structure, select="name CA", unwrap=True).X
    assert_allclose(np.diff(mended, axis=1), np.diff(run.positions[:, 1::4], axis=1), atol=0.02)
    assert np.ptp(read(run.trajectory, structure=run.structure, unwrap=False).X) > 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": None}, "does not name its atoms.*structure="),
        ({"structure": None, "select": "name CA"}, "structure="),
        ({"select": "name XX"}, "matches no atom"),
        ({"select": "nam CA"}, "not valid"),
        ({"columns": "1"}, "columns= does not apply"),
    ],
)
def test_faults_are_named(run, options, message):
    with pytest.raises(ValueError, match=message):
        read(run.trajectory, **{"structure": run.structure} | options)


# MDAnalysis' reader fails again in its destructor.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_damaged_files(run, tmp_path):
    path = tmp_path / "cut.xtc"
    path.write_bytes(run.trajectory.read_bytes()[:-40])
    with pytest.raises(ValueError, match="frame 29 cannot be read"):
        read(path, structure=run.structure)
    path.write_text("not a trajectory")
    with pytest.raises(ValueError, match="MDAnalysis cannot open"):
        read(path, structure=run.structure)
    gc.collect()


def test_without_mdanalysis(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "MDAnalysis", None)
    with pytest.raises(ImportError, match=r"pip install MDAnalysis.*\.\[md\]"):
        read(run.trajectory, structure=run.structure)

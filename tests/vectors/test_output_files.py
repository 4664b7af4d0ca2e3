import os

import pytest

from pca_vectors.output_files import check_output_paths, write_files


def test_a_failure_in_a_later_file_leaves_every_file_unchanged(tmp_path):
    def generate_chunks():
        yield b"half"
        raise OSError(28, "No space left on device")

    first, second = tmp_path / "first", tmp_path / "second"
    write_files([(first, "old"), (second, b"old")])
    with pytest.raises(OSError, match=r"cannot write .*second: No space left"):
        write_files([(first, "new"), (second, generate_chunks())])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_a_link_and_permissions_are_kept(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_files([(link, "λ")])
    assert link.is_symlink()
    assert target.read_bytes() == "λ".encode()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("make_link", [os.link, os.symlink])
def test_an_input_is_protected_through_a_link(tmp_path, make_link):
    source, link = tmp_path / "source", tmp_path / "link"
    source.write_text("data")
    make_link(source, link)
    with pytest.raises(ValueError, match="would replace the input file"):
        check_output_paths([link], [source])


def test_two_outputs_may_not_share_a_file_that_does_not_exist_yet(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "new")
    with pytest.raises(ValueError, match="two outputs"):
        check_output_paths([tmp_path / "new", tmp_path / "link"])

"""`vendor` gives a firmware tree something that builds, and never costs it a file of its own."""

import hashlib

import pytest
from support.needs import need
from support.targets import boards, call, need_arduino

from pydgann import InputError, __version__
from pydgann.export.vendor import MANIFEST, vendor

USES_THE_CORE = (
    '#include "dgann.h"\nint main(void) { return !dgann_kernels_available(DGANN_KERNELS_BEST); }\n'
)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def as_if_copied_earlier(folder, name, text):
    (folder / name).write_text(text)
    with (folder / MANIFEST).open("a") as manifest:
        manifest.write(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n")


def test_it_builds_with_no_flags(tmp_path):
    need("cc")
    (tmp_path / "main.c").write_text(USES_THE_CORE)
    vendor(tmp_path)
    call(["sh", "-c", "cc *.c && ./a.out"], tmp_path)


def test_cmake_links_it_into_a_cpp_program(tmp_path):
    need("cmake", "make", "c++")
    vendor(tmp_path / "third party" / "dgann")
    (tmp_path / "main.cpp").write_text(USES_THE_CORE)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.13)
        project(firmware CXX)
        add_subdirectory("third party/dgann")
        add_executable(firmware main.cpp)
        target_compile_options(firmware PRIVATE -Wall -Wextra -Werror -pedantic)
        target_link_libraries(firmware PRIVATE dgann)
    """)
    call(["sh", "-c", "cmake -B build && cmake --build build && build/firmware"], tmp_path)


def test_the_arduino_librarys_sketch_learns_on_an_uno(tmp_path):
    need_arduino()
    sketch = next(path for path in vendor(tmp_path, arduino=True) if path.suffix == ".ino")
    expected = [f"{a} xor {b} = {a ^ b}" for a in (0, 1) for b in (0, 1)]
    assert boards.run_sketch(sketch, tmp_path).splitlines() == expected


def test_the_arduino_library_has_the_packages_version(tmp_path):
    vendor(tmp_path, arduino=True)
    assert f"\nversion={__version__}\n" in (tmp_path / "library.properties").read_text()


@pytest.mark.parametrize("name", ["CMakeLists.txt", "network.c"])
@pytest.mark.parametrize("vendored_before", [False, True])
def test_a_users_file_in_the_way_stops_everything(tmp_path, name, vendored_before):
    if vendored_before:
        vendor(tmp_path)
        (tmp_path / "dgann.h").unlink()
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=name):
        vendor(tmp_path)
    assert contents(tmp_path) == before


def test_a_file_where_a_folder_must_go_is_refused(tmp_path):
    (tmp_path / "src").write_text("mine")
    with pytest.raises(InputError, match="src"):
        vendor(tmp_path, arduino=True)
    assert list(tmp_path.iterdir()) == [tmp_path / "src"]


def test_an_older_copy_is_brought_up_to_date(tmp_path):
    folder = tmp_path / "dgann"
    vendor(folder)
    (folder / "mine.c").write_text("mine")
    (tmp_path / "outside.c").write_text("outside")
    expected = contents(tmp_path)
    as_if_copied_earlier(folder, "network.c", "older")
    as_if_copied_earlier(folder, "since_removed.c", "older")
    as_if_copied_earlier(folder, "../outside.c", "outside")
    vendor(folder)
    assert contents(tmp_path) == expected

import pytest

from projects import write
from scans import OTHER_PNG, PDF, PNG


@pytest.fixture(autouse=True)
def scans(in_tmp_path):
    write({"scan.png": PNG, "other.png": OTHER_PNG, "bill.pdf": PDF, "notes.png": "only text"})

"""Files and arrays, turned into the readings and targets that the core takes."""

from pydgann.data.csv_file import CsvFile, open_csv
from pydgann.data.dataset import Dataset
from pydgann.data.prediction import read_readings
from pydgann.data.training import NumericExamples, build_dataset, read_dataset, read_numeric

__all__ = [
    "CsvFile",
    "Dataset",
    "NumericExamples",
    "build_dataset",
    "open_csv",
    "read_dataset",
    "read_numeric",
    "read_readings",
]

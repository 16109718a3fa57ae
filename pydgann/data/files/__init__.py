"""The formats of files. `tables` reads any of them that holds rows, and `pla` reads cubes."""

import pytest

from mmdefect.data.reading import read_dataset


@pytest.mark.parametrize(
    "text",
    [
        "file,class,xmin,ymin,xmax,ymax\na.png,dent,10.5,5,30,15\nb.png,,,,,\n",
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,60,40,dent,10.5,5,30,15\nb.png,60,40",
        "\ufeffLine 3 defects\r\n\r\nImage;Label;X1;Y1;X2;Y2\r\n;;;;;\r\na.png;dent;10,5;5;30;15\r\nb.png;OK;;;;\r\n",
        "image_id\tx\ty\twidth\theight\tcategory\na\t10.5\t5\t19.5\t10\tdent\nb\t0\t0\t0\t0\t\n",
        'Image Path, x_center, y_center, w, h, label\n"C:\\x\\a.png", 20.25, 10, 19.5, 10, "dent"\nb.png',
    ],
)
def test_tables_as_people_save_them(make, contents, text):
    dataset = read_dataset(make({"images/a.png": ..., "images/b.png": ..., "boxes.csv": text}))
    assert contents(dataset) == {"images/a.png": [("dent", 10.5, 5, 30, 15)], "images/b.png": []}
    assert dataset.findings == ()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.png,dent,,,,", "xmin is missing"),
        ("a.png,,1,1,5,5", "no name"),
        (",dent,1,1,5,5", "names no image"),
        ("a.png,dent,1,5,1,5,9", "7 cells"),
        ('a.png,dent,"1,250",1,5,5', "decimals or thousands"),
        ("gone.png,dent,1,1,5,5", "is missing"),
    ],
)
def test_a_bad_row_is_named(make, said, row, message):
    errors = said(read_dataset(make({"a.png": ..., "a.csv": f"file,class,x1,y1,x2,y2\n{row}"})), "error")
    assert errors.startswith("a.csv, line 2: ")
    assert message in errors


def test_sides_come_from_a_column_or_the_files_name(make):
    files = {"a.png": ..., "b.png": ..., "test_labels.csv": "file,class,x1,y1,x2,y2\na.png,dent,1,1,5,5"}
    files["more.csv"] = "file,class,x1,y1,x2,y2,split\nb.png,dent,1,1,5,5,Valid"
    assert [sample.split for sample in read_dataset(make(files)).samples] == ["test", "val"]

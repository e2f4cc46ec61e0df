import pytest

import mmdefect
from mmdefect.line.bundle import open_bundle
from mmdefect.line.rules import Rules, read_rules


@pytest.mark.parametrize("name", ["model.onnx", "bundle.json", "SHA256SUMS", "thresholds.yaml"])
def test_a_cut_or_missing_file_is_refused_at_start(bundle, name):
    (bundle / name).write_bytes((bundle / name).read_bytes()[:-20])
    with pytest.raises(mmdefect.InputError, match=str(bundle)):
        mmdefect.Inspector(bundle)
    (bundle / name).unlink()
    with pytest.raises(mmdefect.InputError, match=f"holds no {name}"):
        mmdefect.Inspector(bundle)


def test_edited_thresholds_take_effect_and_get_an_id_of_their_own(bundle, inspector, parts, caplog):
    def judge(settings):
        lines = [f"{name}: {{{settings}}}" for name in inspector.bundle.manifest.classes]
        (bundle / "thresholds.yaml").write_text("\r\n".join(lines), encoding="utf-8-sig")
        return mmdefect.inspect(bundle, parts["fail"])[0].verdict

    assert judge("Review: 0.001, FAIL: 1") == "review"
    assert "escape rate" not in caplog.text
    assert judge("review: 0.01, fail: 0.02, min_size: 200") == "pass"
    assert "escape rate may be higher" in caplog.text
    edited = open_bundle(bundle)
    assert edited.id == inspector.bundle.id and edited.rules_id != inspector.bundle.rules_id


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "pit: {review: 0.1, fail: 0.5}\npitt: {review: 0.1, fail: 0.5}",
            "no class 'pitt'. Did you mean 'pit'",
        ),
        ("pit: {review: 0.1, fail: 0.5}\npit: {review: 0.2, fail: 0.5}", "given twice"),
        ("{}", "'pit' needs a line"),
        ("", "each line must be like"),
        ("pit: {review: 10, fail: 50}", "fail <= 1"),
        ("pit: {review: 0.6, fail: 0.5}", "review <= fail"),
        ("pit: {review: nan, fail: 0.5}", "a number is needed"),
        ("pit: {review: 0,1, fail: 0,5}", "decimals with a point"),
        ("pit: {review: 0.1, fail: 0.5, minsize: 3}", "minsize"),
    ],
)
def test_a_slip_in_the_thresholds_is_refused(text, message, tmp_path):
    (tmp_path / "thresholds.yaml").write_text(text)
    with pytest.raises(mmdefect.InputError, match=f"thresholds.yaml.*{message}"):
        read_rules(tmp_path / "thresholds.yaml", ["pit"])


def test_any_class_name_survives_the_file(tmp_path):
    classes = ["no", "010", "划痕", "a: b # c"]
    rules = Rules([0.001, 0.1, 0.2, 0.3], [0.5] * 4, [0, 1, 2, 3])
    (tmp_path / "thresholds.yaml").write_text(rules.to_yaml(classes), encoding="utf-8")
    assert read_rules(tmp_path / "thresholds.yaml", classes).by_class(classes) == rules.by_class(classes)

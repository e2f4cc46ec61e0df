title: YOLO-RDM, DSL-YOLO and its ablations on NEU-DET, at a size for two cores
notes:
  - D is C2f_DWRB, S is SADown with SPD-Conv, and L is LASPPF.
size: 96
epochs: 15
seeds: [0, 1, 2]
reference: YOLOv8n
models:
  - {name: YOLOv8n, model: yolov8n}
  - {name: D, model: dsl_yolo_d, seeds: [0]}
  - {name: S, model: dsl_yolo_s, seeds: [0]}
  - {name: L, model: dsl_yolo_l, seeds: [0]}
  - {name: D + S, model: dsl_yolo_ds, seeds: [0]}
  - {name: D + L, model: dsl_yolo_dl, seeds: [0]}
  - {name: S + L, model: dsl_yolo_sl, seeds: [0]}
  - {name: DSL-YOLO, model: dsl_yolo}
  - {name: YOLO-RDM, model: yolo_rdm}
datasets:
  - name: NEU-DET
    path: neu-det
    published: dsl_yolo_neu_det
    test_pattern: '[05]\.jpg$'  # images whose number is a multiple of 5

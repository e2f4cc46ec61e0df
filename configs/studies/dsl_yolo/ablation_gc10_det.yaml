title: DSL-YOLO's ablation on GC10-DET
notes:
  - D is C2f_DWRB, S is SADown with SPD-Conv, and L is LASPPF.
  - The paper left out images that it judged mislabelled, and does not list them. Here every labelled image is used.
seeds: [0, 1, 2]
reference: YOLOv8n
models:
  - {name: YOLOv8n, model: yolov8n}
  - {name: D, model: dsl_yolo_d}
  - {name: S, model: dsl_yolo_s}
  - {name: L, model: dsl_yolo_l}
  - {name: D + S, model: dsl_yolo_ds}
  - {name: D + L, model: dsl_yolo_dl}
  - {name: S + L, model: dsl_yolo_sl}
  - {name: DSL-YOLO, model: dsl_yolo}
datasets:
  - name: GC10-DET
    path: gc10-det
    protocol: dsl_yolo_gc10_det
    published: dsl_yolo_gc10_det

title: YOLO-RDM's ablation on Magnetic Tile, in the paper's order, which leaks
notes:
  - SAConv, Ghost and MobileNetV4 have the standard head, which their published sizes need. The others have the light one.
  - MogaNet only is not in the paper's table, but it has the size that the paper gives for YOLO-RDM.
seeds: [42, 35, 41]
reference: YOLOv8n (light head)
models:
  - {name: YOLOv8n (light head), model: yolo_rdm_baseline}
  - {name: SAConv, model: yolo_rdm_saconv}
  - {name: Ghost, model: yolo_rdm_ghost}
  - {name: MobileNetV4, model: yolo_rdm_mobilenetv4}
  - {name: DOConv, model: yolo_rdm_doconv}
  - {name: DOConv + RPA, model: yolo_rdm_doconv_rpa}
  - {name: MogaNet only, model: yolo_rdm_moganet}
  - {name: YOLO-RDM, model: yolo_rdm}
datasets:
  - name: Magnetic Tile, paper's order
    path: magnetic-tile
    protocol: yolo_rdm_magnetic_tile
    published: yolo_rdm_magnetic_tile
    augment: {total: 1820, order: before_split, drop_good: true}

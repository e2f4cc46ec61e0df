title: YOLO-RDM's ablation on Magnetic Tile, with each tile on one side of the split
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
  - name: Magnetic Tile, grouped
    path: magnetic-tile
    protocol: yolo_rdm_magnetic_tile
    published: yolo_rdm_magnetic_tile
    groups_if_present: magnetic-tile-groups.csv
    augment: {total: 1820, order: after_split}

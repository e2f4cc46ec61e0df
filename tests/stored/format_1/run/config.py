default_scope = 'mmdefect'
data = {'root': 'parts',
 'split_file': 'run/split.csv',
 'split_seed': None,
 'groups': None,
 'fractions': None,
 'drop_classes': (),
 'assume_good': False,
 'cache_megabytes': 2048}
preprocessing = {'size': 64, 'scale': None, 'defect_pixels': 6, 'reason': "the images' own size", 'brightness': {}}
augmentation = {'mosaic': 0.5,
 'scale': 0.25,
 'translate': 0.1,
 'flip_x': 0.5,
 'flip_y': 0.5,
 'transpose': 0.0,
 'hue': 0.015,
 'saturation': 0.7,
 'value': 0.2}
train_dataloader = {'batch_size': 4, 'good_ratio': 1}
train_cfg = {'type': 'DefectTrainLoop',
 'max_epochs': 2,
 'max_minutes': None,
 'val_interval': 1,
 'average_span': 0.03}
optim_wrapper = {'type': 'SummingOptimWrapper',
 'constructor': 'ShapeOptimWrapperConstructor',
 'optimizer': {'type': 'OrthogonalAdamW', 'lr': 0.008, 'weight_decay': 0.2},
 'clip_grad': {'max_norm': 10.0},
 'effective_batch': 4,
 'paramwise_cfg': {'custom_keys': {'backbone.body': {'lr_mult': 1.0}}},
 'accumulative_counts': 1}
precision = 'auto'
default_hooks = {'param_scheduler': {'type': 'ScheduleHook',
                     'warmup': 0.06,
                     'plain_tail': 0.2,
                     'final_factor': 0.01},
 'logger': {'type': 'ProgressHook', 'interval': 10}}
custom_hooks = []
visualizer = {'type': 'Visualizer', 'vis_backends': [{'type': 'LocalVisBackend'}]}
randomness = {'seed': 0, 'deterministic': False}
work_dir = None
load_from = None
model = {'test_cfg': {'multi_label': True,
              'nms_pre': 30000,
              'score_thr': 0.001,
              'nms': {'type': 'nms', 'iou_threshold': 0.5},
              'max_per_img': 300},
 'type': 'YOLODetector',
 'use_syncbn': False,
 'backbone': {'type': 'TimmBackbone',
              'model_name': 'mobilenetv4_conv_small.e2400_r224_in1k',
              'pretrained': False,
              'weights': None,
              'frozen_stride': 4,
              'out_channels': [64, 64, 64]},
 'neck': {'type': 'SummingNeck', 'channels': 64},
 'bbox_head': {'type': 'TaskAlignedHead',
               'head_module': {'type': 'SlimHeadModule',
                               'num_classes': 3,
                               'in_channels': [64, 64, 64],
                               'widen_factor': 1.0,
                               'reg_max': 12,
                               'norm_cfg': {'type': 'BN', 'momentum': 0.03, 'eps': 0.001},
                               'act_cfg': {'type': 'ReLU', 'inplace': True},
                               'featmap_strides': [8, 16, 32]},
               'prior_generator': {'type': 'mmdet.MlvlPointGenerator',
                                   'offset': 0.5,
                                   'strides': [8, 16, 32]},
               'bbox_coder': {'type': 'DistancePointBBoxCoder'},
               'loss_cls': {'type': 'mmdet.CrossEntropyLoss',
                            'use_sigmoid': True,
                            'reduction': 'none',
                            'loss_weight': 1.5},
               'loss_bbox': {'type': 'IoULoss',
                             'iou_mode': 'ciou',
                             'bbox_format': 'xyxy',
                             'reduction': 'sum',
                             'loss_weight': 7.5,
                             'return_iou': False},
               'loss_dfl': {'type': 'mmdet.DistributionFocalLoss',
                            'reduction': 'mean',
                            'loss_weight': 0.375}},
 'train_cfg': {'assigner': {'type': 'TaskAlignedAssigner', 'topk': 10, 'alpha': 0.5, 'beta': 2.0}},
 'data_preprocessor': {'type': 'mmdefect.ScenePreprocessor', 'packed': True}}
norm_cfg = {'type': 'BN', 'momentum': 0.03, 'eps': 0.001}
act_cfg = {'type': 'SiLU', 'inplace': True}
strides = [8, 16, 32]
widths = [64, 64, 64]

# How every model is trained, unless its own config says otherwise. None means: follow from the data.
default_scope = "mmdefect"

data = dict(
    root=None,  # --data
    split_file=None,
    split_seed=None,  # None: the training seed
    groups=None,
    fractions=None,
    drop_classes=(),
    assume_good=False,
    cache_megabytes=2048,  # decoded images past this go to a temporary file in the run folder
)

preprocessing = dict(
    size=None,
    scale=None,  # scale images by this and cut them into tiles of `size`. With a size but no scale: whole images
    defect_pixels=None,  # choose a size at which small defects are this wide. None: the images' own, up to 640
    reason=None,  # why the size was chosen
    brightness=dict(),  # mean, std and max_gain to level each image, or gain and offset for a fixed map
)

augmentation = dict(
    mosaic=1.0,
    scale=0.5,
    translate=0.1,
    flip_x=0.5,
    flip_y=0.0,
    transpose=0.0,
    hue=0.015,
    saturation=0.7,
    value=0.4,
)

train_dataloader = dict(
    batch_size=None,
    good_ratio=None,  # the most good pictures in an epoch, for each defective one. None: all; of tiles, 1
)
train_cfg = dict(
    type="DefectTrainLoop", max_epochs=None, max_minutes=None, val_interval=None, average_span=0.03
)

optim_wrapper = dict(
    type="SummingOptimWrapper",
    constructor="ShapeOptimWrapperConstructor",
    optimizer=dict(type="AdamW", lr=0.002, weight_decay=0.05),
    clip_grad=dict(max_norm=10.0),
    effective_batch=None,  # images in one update, over all processes. None: two batches
)
precision = "auto"  # or "float32", "bfloat16", "float16"

default_hooks = dict(
    param_scheduler=dict(
        type="ScheduleHook",
        warmup=None,  # a share of the run, like plain_tail
        plain_tail=None,  # the end of the run, without Mosaic
        final_factor=0.01,
    ),
    logger=dict(type="ProgressHook", interval=10),
)
custom_hooks = []
visualizer = dict(
    type="Visualizer", vis_backends=None
)  # None: a JSON log, and TensorBoard if it is installed

randomness = dict(seed=0, deterministic=False)
work_dir = None
load_from = None

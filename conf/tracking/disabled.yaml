# No wandb. Metrics go to the local file alone.
mode: disabled
project: diagramnet
entity: null
upload_diagrams: false

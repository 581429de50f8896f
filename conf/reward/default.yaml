# The paper gives no weights: these are ours, and docs/training.md says why. All are relative.
listing: {format: 0.1, accuracy: 0.9, parts: {f1: 0.5, length: 0.2, order: 0.3}}
localization: {format: 0.1, accuracy: 0.9, parts: {iou: 1.0}}
connection: {format: 0.1, accuracy: 0.9, parts: {f1: 2.0, length: 1.0}}
qa: {format: 0.1, accuracy: 0.9, parts: {exact: 1.0}}

name: "@thermdata/frames"
description: From FiftyOne to thermdata's editor, queues and training set.
py_entry: operators.py
js_bundle: page.js
operators: [open_in_editor, send_to_queue, exclude, include, dismiss_findings, refresh_patches, open_tab, chooser]

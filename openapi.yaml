openapi: 3.0.3
info: {title: kgrec, version: 0.1.0}
paths: {}

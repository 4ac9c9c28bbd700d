# litestream replicate -config litestream.yml, beside `kgrec serve --litestream`.
# REPLICA_URL is where the copy goes, such as s3://bucket/kgrec.
dbs:
  - path: ${KGREC_DB}
    busy-timeout: 5s # as long as kgrec waits for Litestream
    replica:
      url: ${REPLICA_URL}

repo:
  namespace: brio
  api: v2.0

$(BUILD)/bin/plugin_host: private USE_LIBRARY :=

_target_: cogra.pipelines.datasets.eeg.EEG
start: 1000
stop: 10000  # start=0 stop=null is the whole recording, with its spikes

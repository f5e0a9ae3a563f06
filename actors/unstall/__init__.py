"""The unstall actor: guards, detectors, the judge and recoveries."""

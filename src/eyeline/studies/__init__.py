"""Face-viewing studies: their stimuli, trials and records, and recognisers that weigh what people looked at."""

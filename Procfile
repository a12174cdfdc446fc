live: amif worker
replay: amif worker --replay

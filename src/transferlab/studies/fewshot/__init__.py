"""Studies that pretrain an encoder and then learn new classes from a few images."""

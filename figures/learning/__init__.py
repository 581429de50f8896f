"""Design, critique, skill updates, selection and transfer: everything that calls a model."""

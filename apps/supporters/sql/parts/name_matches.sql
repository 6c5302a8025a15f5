-- Whether `name` holds the text `wanted`, in any case. LIKE is quicker, but folds only ASCII.
iif(is_ascii, name LIKE pattern ESCAPE '\', instr(postern_fold(name), folded) > 0)

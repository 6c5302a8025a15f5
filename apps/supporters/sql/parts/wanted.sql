-- The columns that name_matches.sql needs, from the text `wanted`.
wanted, postern_fold(wanted) AS folded, wanted NOT GLOB '*[^ -~]*' AS is_ascii,
'%' || replace(replace(replace(wanted, '\', '\\'), '%', '\%'), '_', '\_') || '%' AS pattern

(:from IS NULL OR date >= :from) AND (:to IS NULL OR date < :to || '~')

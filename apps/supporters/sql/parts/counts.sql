-- Whether a donation counts. schema.sql holds the same list.
(status IS NULL OR lower(trim(status)) NOT IN (
  'refunded', 'reversed', 'returned', 'failed', 'declined', 'cancelled', 'canceled', 'void', 'voided',
  'pledged', 'pledge', 'pending', 'unpaid', 'written off', 'closed lost'))

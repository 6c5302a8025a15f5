-- Made-up records of two tenants, for SQLite and PostgreSQL alike.

INSERT INTO "Partner" (id, tenant_id, name, country, contact_name, email, iban, commission_percent, status) VALUES
  ('lotus', 'default', 'Lotus Recruitment', 'India', 'Priya Nair', 'priya@lotus.example', 'XX00SAMPLE0001', 20, 'active'),
  ('summit', 'default', 'Summit Manpower', 'Nepal', 'Bikash Rai', 'bikash@summit.example', 'XX00SAMPLE0002', 15, 'active'),
  ('delta', 'default', 'Delta Overseas', 'Vietnam', 'Linh Tran', 'linh@delta.example', 'XX00SAMPLE0003', 15, 'onboarding'),
  ('volta', 'northgate', 'Volta Talent', 'Ghana', 'Kofi Mensah', 'kofi@volta.example', 'XX00SAMPLE0004', 18, 'active'),
  ('rift', 'northgate', 'Rift Valley Staffing', 'Kenya', 'Wanjiru Kamau', 'wanjiru@rift.example', 'XX00SAMPLE0005', 12, 'active');

INSERT INTO "Employer" (id, tenant_id, name, country, industry, contact_name, email) VALUES
  ('shipyard', 'default', 'Baltic Shipyard', 'Poland', 'shipbuilding', 'Marta Wolska', 'marta@shipyard.example'),
  ('clinic', 'default', 'Lindenhof Clinic', 'Germany', 'health care', 'Jonas Keller', 'jonas@lindenhof.example'),
  ('hotels', 'default', 'Adriatic Hotels', 'Croatia', 'hospitality', 'Ivana Maric', 'ivana@adriatic.example'),
  ('care', 'northgate', 'Fernlea Care Homes', 'Ireland', 'health care', 'Niamh Doyle', 'niamh@fernlea.example'),
  ('freight', 'northgate', 'Polder Freight', 'Netherlands', 'logistics', 'Sem de Wit', 'sem@polder.example');

INSERT INTO "JobOrder" (id, tenant_id, employer_id, title, country, openings, status) VALUES
  ('welders', 'default', 'shipyard', 'Welder', 'Poland', 6, 'open'),
  ('nurses', 'default', 'clinic', 'Nurse', 'Germany', 4, 'open'),
  ('cooks', 'default', 'hotels', 'Cook', 'Croatia', 0, 'filled'),
  ('electricians', 'default', 'shipyard', 'Electrician', 'Poland', 3, 'draft'),
  ('carers', 'northgate', 'care', 'Carer', 'Ireland', 5, 'open'),
  ('drivers', 'northgate', 'freight', 'Driver', 'Netherlands', 0, 'filled');

INSERT INTO "Applicant" (id, tenant_id, partner_id, user_id, full_name, nationality, trade, years_of_experience, status, registered_on) VALUES
  ('a01', 'default', 'lotus', 'jomar', 'Jomar Santos', 'Philippines', 'Welder', 7, 'interviewed', '2026-06-02'),
  ('a02', 'default', 'lotus', NULL, 'Anjali Menon', 'India', 'Nurse', 5, 'placed', '2026-03-11'),
  ('a03', 'default', 'lotus', NULL, 'Harpreet Gill', 'India', 'Welder', 11, 'placed', '2026-04-20'),
  ('a04', 'default', 'lotus', NULL, 'Deepa Thomas', 'India', 'Nurse', 2, 'reserved', '2026-08-14'),
  ('a05', 'default', 'lotus', NULL, 'Imran Sheikh', 'India', 'Electrician', 9, 'registered', '2026-09-01'),
  ('a06', 'default', 'summit', NULL, 'Sita Gurung', 'Nepal', 'Cook', 6, 'placed', '2026-02-09'),
  ('a07', 'default', 'summit', NULL, 'Nabin Thapa', 'Nepal', 'Cook', 4, 'placed', '2026-05-17'),
  ('a08', 'default', 'summit', NULL, 'Pemba Sherpa', 'Nepal', 'Welder', 3, 'interviewed', '2026-07-06'),
  ('a09', 'default', 'summit', NULL, 'Kabita Karki', 'Nepal', 'Nurse', 1, 'withdrawn', '2026-05-28'),
  ('a10', 'default', 'summit', NULL, 'Suresh Magar', 'Nepal', 'Welder', 8, 'reserved', '2026-08-23'),
  ('a11', 'default', 'delta', NULL, 'Minh Pham', 'Vietnam', 'Electrician', 6, 'registered', '2026-09-12'),
  ('a12', 'default', 'delta', NULL, 'Thu Hoang', 'Vietnam', 'Nurse', 4, 'registered', '2026-09-15'),
  ('a13', 'northgate', 'volta', 'abena', 'Abena Owusu', 'Ghana', 'Carer', 5, 'interviewed', '2026-06-19'),
  ('a14', 'northgate', 'volta', NULL, 'Yaw Boateng', 'Ghana', 'Driver', 12, 'placed', '2026-03-03'),
  ('a15', 'northgate', 'volta', NULL, 'Esi Quaye', 'Ghana', 'Carer', 2, 'registered', '2026-09-08'),
  ('a16', 'northgate', 'rift', NULL, 'Achieng Otieno', 'Kenya', 'Carer', 8, 'placed', '2026-04-07'),
  ('a17', 'northgate', 'rift', NULL, 'Brian Kiptoo', 'Kenya', 'Carer', 3, 'reserved', '2026-08-02'),
  ('a18', 'northgate', 'rift', NULL, 'Faith Njeri', 'Kenya', 'Driver', 6, 'withdrawn', '2026-05-21');
UPDATE "Applicant" SET
  email = lower(replace(full_name, ' ', '.')) || '@mail.example',
  phone = '+1 202 555 01' || substr(id, 2),
  passport_number = 'SAMPLE-' || id,
  screening_notes = CASE WHEN years_of_experience < 3 THEN 'Ask for references.' ELSE 'References checked.' END;

-- Whoever got further than registering has a reservation, and what follows from it.
INSERT INTO "Reservation" (id, tenant_id, applicant_id, partner_id, user_id, employer_id, job_order_id, status, reserved_on)
SELECT 'r' || substr(a.id, 2), a.tenant_id, a.id, a.partner_id, a.user_id, j.employer_id, j.id,
  CASE a.status WHEN 'placed' THEN 'confirmed' WHEN 'withdrawn' THEN 'released' ELSE 'held' END, a.registered_on
FROM "Applicant" a JOIN "JobOrder" j ON j.tenant_id = a.tenant_id AND j.title = a.trade
WHERE a.status <> 'registered';

INSERT INTO "Interview" (id, tenant_id, applicant_id, partner_id, user_id, employer_id, held_on, outcome, feedback)
SELECT 'i' || substr(a.id, 2), a.tenant_id, a.id, a.partner_id, a.user_id, r.employer_id, r.reserved_on,
  CASE a.status WHEN 'withdrawn' THEN 'failed' ELSE 'passed' END,
  CASE a.status WHEN 'withdrawn' THEN 'Needs more of the language.' ELSE 'A sound practical test.' END
FROM "Applicant" a JOIN "Reservation" r ON r.applicant_id = a.id
WHERE a.status <> 'reserved';

INSERT INTO "PCCRecord" (id, tenant_id, applicant_id, partner_id, user_id, issuing_country, status)
SELECT 'c' || substr(id, 2), tenant_id, id, partner_id, user_id, nationality, 'requested'
FROM "Applicant" WHERE status IN ('reserved', 'interviewed', 'placed');
UPDATE "PCCRecord" SET status = 'cleared', certificate_number = 'SAMPLE-' || id, expires_on = '2027-06-30'
WHERE applicant_id IN (SELECT id FROM "Applicant" WHERE status = 'placed' OR id = 'a13');
UPDATE "PCCRecord" SET status = 'expired', certificate_number = 'SAMPLE-' || id, expires_on = '2026-08-31'
WHERE applicant_id = 'a08';

INSERT INTO "Invoice" (id, tenant_id, employer_id, reservation_id, number, amount_cents, currency, status, issued_on)
SELECT 'v' || substr(id, 2), tenant_id, employer_id, id, '2026-0' || substr(id, 2),
  CASE job_order_id WHEN 'nurses' THEN 650000 WHEN 'welders' THEN 420000 ELSE 280000 END, 'EUR',
  CASE WHEN reserved_on < '2026-04-10' THEN 'paid' WHEN reserved_on < '2026-05-01' THEN 'overdue' ELSE 'sent' END, reserved_on
FROM "Reservation" WHERE status = 'confirmed';

INSERT INTO "CommissionLedger" (id, tenant_id, partner_id, invoice_id, amount_cents, currency, status, booked_on)
SELECT 'l' || substr(v.id, 2), v.tenant_id, p.id, v.id, v.amount_cents * p.commission_percent / 100, v.currency,
  CASE v.status WHEN 'paid' THEN 'paid' ELSE 'accrued' END, v.issued_on
FROM "Invoice" v JOIN "Reservation" r ON r.id = v.reservation_id JOIN "Partner" p ON p.id = r.partner_id;

INSERT INTO "Agreement" (id, tenant_id, partner_id, title, status, starts_on, ends_on)
SELECT 'g-' || id, tenant_id, id, 'Agency agreement with ' || name,
  CASE status WHEN 'active' THEN 'signed' ELSE 'draft' END, '2026-01-01', '2027-12-31'
FROM "Partner";

INSERT INTO "Task" (id, tenant_id, created_by_id, title, due_on, status) VALUES
  ('t1', 'default', 'amara', 'Chase the overdue shipyard invoice', '2026-10-05', 'open'),
  ('t2', 'default', 'priya', 'Book a language test for the new nurses', '2026-10-12', 'open'),
  ('t3', 'default', 'jomar', 'Collect the police certificate', '2026-10-09', 'open'),
  ('t4', 'northgate', 'nadia', 'Renew the agency licence', '2026-11-30', 'open'),
  ('t5', 'northgate', 'kofi', 'Send the carers'' references', '2026-09-20', 'done'),
  ('t6', 'northgate', 'abena', 'Book the medical', '2026-10-15', 'open');

INSERT INTO "OutreachEvent" (id, tenant_id, created_by_id, title, city, held_on, seats) VALUES
  ('e1', 'default', 'amara', 'Working in Poland', 'Kathmandu', '2026-11-07', 120),
  ('e2', 'default', 'priya', 'Nurses'' open day', 'Kochi', '2026-11-21', 60),
  ('e3', 'northgate', 'nadia', 'Care work in Ireland', 'Nairobi', '2026-11-14', 80),
  ('e4', 'northgate', 'kofi', 'Drivers'' job fair', 'Accra', '2026-12-05', 150);

INSERT INTO "AppConfig" (tenant_id, key, value) VALUES ('default', 'reservation_days', '21'), ('northgate', 'reservation_days', '14');
INSERT INTO "WorkflowRule" (tenant_id, name, trigger_event, action, enabled) VALUES
  ('default', 'Bill on placement', 'reservation.confirmed', 'create_invoice', true);
INSERT INTO "IntegrationCredential" (tenant_id, service, api_key) VALUES ('default', 'payments', 'SAMPLE-not-a-key');
INSERT INTO "AuditLog" (tenant_id, actor_id, action, record_id) VALUES ('default', 'amara', 'reservation.confirm', 'r02');
INSERT INTO "MCPConnectorLog" (tenant_id, user_id, client, event) VALUES ('default', 'priya', 'claude', 'connected');

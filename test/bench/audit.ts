export async function benchAudit() {}

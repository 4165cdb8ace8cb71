export async function benchAdmission() {}

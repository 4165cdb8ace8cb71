export async function benchReport() {}

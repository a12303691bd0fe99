def crc32(text):
    crc = 0xFFFFFFFF
    for byte in text.encode():
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ 0xEDB88320 if crc & 1 == 1 else crc >> 1
    return crc ^ 0xFFFFFFFF


def main():
    total = 0
    for i in range(1, 20001):
        total ^= crc32(f"message number {i} of many")
    print(total)


main()

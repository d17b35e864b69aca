namespace tumble {

extern const char* const fingerprint = TUMBLE_FINGERPRINT;  // From CMakeLists.txt.

}  // namespace tumble

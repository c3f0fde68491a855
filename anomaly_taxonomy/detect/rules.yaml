# Which cues together make a cause. On each layer of a screen, front to back, the first rule that holds
# wins, so the more specific come first. Words alone never do on a crowded page.

# The system's own dialogs are known by their ids, in any language.
- {cause: app_crash, when: [[crash_dialog]], confidence: 0.99}
- {cause: PERMISSION_REQUEST, when: [[permission_dialog]], confidence: 0.99}
- {cause: PASSWORD_REQUIRED, when: [[lock_screen], [system_ui, keypad, password_field, password_asked]], max_texts: 60, confidence: 0.9}

- {cause: TEMPORARY_TAKEOVER, when: [[incoming_call], [answer_call, decline_call]], confidence: 0.95}
- {cause: TEMPORARY_TAKEOVER, when: [[answer_call], [decline_call], [system_ui, dialog]], unless: [accept], max_texts: 10}
- {cause: system_overlay, when: [[shade], [system_ui]], max_texts: 500, confidence: 0.9}
- {cause: TEMPORARY_TAKEOVER, when: [[phone_borrowed]], unless: &in_use [conversation, editor, rows], max_texts: 8, confidence: 0.7}
- {cause: TAKEOVER_EXIT, when: [[phone_taken_back]], unless: *in_use, max_texts: 8, confidence: 0.7}

- {cause: CAPTCHA_VERIFICATION, when: [[captcha]], unless: *in_use, confidence: 0.9}
- {cause: CAPTCHA_VERIFICATION, when: [[captcha_named], [verify, field, dialog]], unless: [conversation, editor, rows, search_box], max_texts: 15}

- {cause: PAYMENT_AUTHENTICATION, when: [[payment_asked], [password_field, keypad, pay, price]], unless: [conversation, switches], confidence: 0.9}
- {cause: PAYMENT_AUTHENTICATION, when: [[payment_asked], [dialog]], max_texts: 12}
- {cause: PAYMENT_AUTHENTICATION, when: [[pay], [price], [payment_method, dialog]], unless: [conversation, tabs, buy], max_texts: 45, confidence: 0.7}

- {cause: MANUAL_VERIFICATION_REQUIRED, when: [[risk_notice]], unless: *in_use, max_texts: 12, advice: cool_down}
- {cause: LOGIN_REQUIRED, when: [[sign_in], [account_field], [password_field, password_named, code_field]], unless: [switches], confidence: 0.95}
- {cause: MANUAL_VERIFICATION_REQUIRED, when: [[code_sent], [field, password_field, keypad, verify]], unless: [conversation, editor, rows, account_field], max_texts: 20, confidence: 0.9}
- {cause: LOGIN_REQUIRED, when: [[sign_in, sign_in_demanded], [password_field]], unless: [switches], confidence: 0.9}
- {cause: LOGIN_REQUIRED, when: [[sign_in_frame], [password_field], [field]], unless: [switches]}
- {cause: PASSWORD_REQUIRED, when: [[password_asked], [password_field, password_named, keypad]], unless: [form, switches, conversation], max_texts: 25, confidence: 0.9}
- {cause: PASSWORD_REQUIRED, when: [[password_field], [dialog]], unless: [form], max_texts: 12}
- {cause: PASSWORD_REQUIRED, when: [[password_field]], unless: [field, form, switches], max_texts: 8, confidence: 0.7}
- {cause: MANUAL_VERIFICATION_REQUIRED, when: [[identity_asked], [verify, dialog, code_field]], unless: [conversation, editor, rows, switches], max_texts: 15}
- {cause: MANUAL_VERIFICATION_REQUIRED, when: [[identity_asked], [ok, next, get_started, cancel]], unless: [conversation, editor, rows, switches], max_texts: 8, confidence: 0.7}
- {cause: MANUAL_VERIFICATION_REQUIRED, when: [[code_field], [verify, code_sent]], unless: [sign_in, form], max_texts: 12}

- {cause: app_crash, when: [[crashed], [close_app, reopen_app, keep_waiting, android_itself]], unless: [network_failed], max_texts: 8, confidence: 0.9}
- {cause: app_crash, when: [[crashed], [dialog]], unless: [network_failed], max_texts: 6}

# A privacy notice lists permissions and a sign-in page cites the terms, so the buttons decide.
- {cause: consent_notice, when: [[terms, data_use], [necessary_only]], max_texts: 200, confidence: 0.95}
- {cause: consent_notice, when: [[terms, data_use], [accept], [reject, dialog, consent_asked]], unless: [account_field, sign_in_provider], max_texts: 60, confidence: 0.9}
- {cause: LOGIN_REQUIRED, when: [[sign_in_demanded], [sign_in, sign_up, dialog]], unless: [conversation, editor, rows, tabs], max_texts: 12, confidence: 0.9}
- {cause: LOGIN_REQUIRED, when: [[sign_in_provider]], unless: [rows, tabs, switches], max_texts: 18}
- {cause: LOGIN_REQUIRED, when: [[sign_in], [account_field], [field]], unless: [rows, tabs, form, search_box], max_texts: 18}
- {cause: LOGIN_REQUIRED, when: [[sign_in], [sign_up]], unless: [rows, tabs, form, search_box, next, get_started], max_texts: 8, confidence: 0.7}
- {cause: LOGIN_REQUIRED, when: [[sign_in], [dialog], [later, cancel, close]], unless: [rows], max_texts: 8, confidence: 0.7}
- {cause: consent_notice, when: [[terms, data_use], [accept]], unless: [field, rows], max_texts: 12}
- {cause: consent_notice, when: [[terms], [consent_asked], [ok, got_it, reject]], unless: [field, rows], max_texts: 10}
- {cause: consent_notice, when: [[terms], [dialog], [ok, got_it]], unless: [field, rows, permission_asked, update_offered], max_texts: 6, confidence: 0.6}

- {cause: BLUETOOTH_CONNECTION_REQUIRED, when: [[device_needed], [dialog]], max_texts: 10}
- {cause: BLUETOOTH_CONNECTION_REQUIRED, when: [[device_needed], [bluetooth]], unless: [conversation, editor, rows, switches, settings_app], max_texts: 10}
- {cause: BLUETOOTH_CONNECTION_REQUIRED, when: [[device_needed], [connect]], unless: [field, rows, switches], max_texts: 8, confidence: 0.7}
- {cause: PERMISSION_REQUEST, when: [[permission_asked], [allow, allow_once, allow_in_use, deny, later]], unless: [conversation, editor, rows, switches], max_texts: 12, confidence: 0.85}
- {cause: PERMISSION_REQUEST, when: [[permission_asked], [dialog], [ok, got_it, cancel, open_settings]], max_texts: 8}
- {cause: PERMISSION_REQUEST, when: [[permission_asked], [open_settings]], unless: [conversation, editor, rows, switches, settings_app], max_texts: 5, confidence: 0.7}
- {cause: PERMISSION_REQUEST, when: [[allow, allow_once, allow_in_use], [deny], [dialog]], max_texts: 8, confidence: 0.7}

- {cause: system_overlay, when: [[system_notice], [dialog, system_ui, android_itself]], unless: [field], max_texts: 10}
- {cause: update_prompt, when: [[update_offered], [update], [dialog, later, skip, close]], unless: [switches], max_texts: 16, confidence: 0.9}
- {cause: update_prompt, when: [[update_offered], [later]], unless: *in_use, max_texts: 10}
- {cause: update_prompt, when: [[update], [later], [dialog]], unless: [offer], max_texts: 10, confidence: 0.7}
- {cause: rating_prompt, when: [[rating_asked], [later]], unless: [rows, ad_label], max_texts: 14, confidence: 0.9}
- {cause: rating_prompt, when: [[rating_asked], [close, cancel, skip, deny], [dialog, close, skip]], unless: [field, rows, ad_label, price], max_texts: 10, confidence: 0.7}

- {cause: NETWORK_ERROR, when: [[network_failed], [retry]], unless: [conversation, rows], max_texts: 20, confidence: 0.95}
- {cause: NETWORK_ERROR, when: [[browser_error]], unless: [conversation], max_texts: 25, confidence: 0.9}
- {cause: NETWORK_ERROR, when: [[network_failed], [dialog]], unless: [rows, field], max_texts: 6}
- {cause: NETWORK_ERROR, when: [[network_failed]], unless: [conversation, editor, rows, switches, settings_app, system_ui], max_texts: 7, confidence: 0.7}
- {cause: NETWORK_ERROR, when: [[load_failed], [retry]], unless: [conversation, rows], max_texts: 12, confidence: 0.7}

- {cause: ad, when: [[close_ad, ad_frame], [close_ad, skip, close]], unless: [rows, tabs], max_texts: 12, confidence: 0.9}
- {cause: ad, when: [[ad_label], [skip, close, later]], unless: [rows, tabs, field], max_texts: 10, confidence: 0.85}
- {cause: ad, when: [[offer], [dialog], [skip, close, later]], unless: [rows, field], max_texts: 14, confidence: 0.7}
- {cause: ad, when: [[offer], [skip, close, later]], unless: [rows, tabs, field, buy, next, guide_frame], max_texts: 8, confidence: 0.6}
- {cause: ad, when: [[splash_skip]], unless: [field, next, get_started, guide_frame, guide_title], max_texts: 2, confidence: 0.6}

- {cause: USE_GUIDANCE, when: [[guide_frame], [next, get_started, skip, got_it, ok]], confidence: 0.9}
- {cause: USE_GUIDANCE, when: [[guide_title, guide_words, gesture_taught], [next, get_started, skip, got_it]], unless: [rows, field, player], max_texts: 12}
- {cause: USE_GUIDANCE, when: [[guide_title], [sentence], [dialog, gesture_taught, ok]], unless: [rows, field, tabs], max_texts: 8, confidence: 0.7}
- {cause: USE_GUIDANCE, when: [[next, get_started], [skip]], unless: [rows, field, player], max_texts: 12}
- {cause: USE_GUIDANCE, when: [[get_started, skip], [sentence]], unless: [rows, field, password_field, tabs, player, way_back], max_texts: 6, confidence: 0.6}
- {cause: USE_GUIDANCE, when: [[next, get_started]], unless: [rows, field, password_field, player, way_back, cancel, dialog], max_texts: 4, confidence: 0.55}

- {cause: RESULT_NOT_FOUND, when: [[nothing_found], [search_box]], unless: [conversation], max_texts: 25, confidence: 0.9}
- {cause: RESULT_NOT_FOUND, when: [[nothing_found]], unless: [conversation, editor, rows, switches], max_texts: 12, confidence: 0.7}
- {cause: TASK_CANT_FULFILLED, when: [[cannot_be_done], [dialog]], unless: [field, rows], max_texts: 6, confidence: 0.7}
- {cause: TASK_CANT_FULFILLED, when: [[cannot_be_done]], unless: [conversation, editor, rows, switches, buy], max_texts: 6, confidence: 0.6}

- {cause: loading, when: [[loading], [spinner, dialog]], unless: [conversation, rows], max_texts: 6}
- {cause: loading, when: [[loading]], unless: *in_use, max_texts: 3, confidence: 0.7}
- {cause: loading, when: [[spinner]], unless: [field, rows, player, sentence], max_texts: 3, confidence: 0.6}
